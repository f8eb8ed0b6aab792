data "aws_iam_policy_document" "app" {
  statement {
    actions   = ["sqs:PurgeQueue", "sqs:SendMessage"]
    resources = ["arn:aws:sqs:eu-west-1:111122223333:jobs"]
  }

  statement {
    actions   = ["s3:GetObject"]
    resources = ["arn:aws:s3:::reports/2025/*"]
  }
}
