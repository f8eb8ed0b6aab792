variable "cluster_name" {}

data "aws_iam_policy_document" "controller" {
  statement {
    actions   = ["sqs:ReceiveMessage"]
    resources = ["arn:aws:sqs:*:*:${var.cluster_name}"]
  }
}
