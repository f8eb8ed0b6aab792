# A storage driver's role. It can make empty volumes, but cannot restore one from a snapshot.

variable "cluster" {
  type = string
}

variable "role_name" {
  type = string
}

data "aws_partition" "current" {}

locals {
  ec2 = "arn:${data.aws_partition.current.partition}:ec2:*"
}

data "aws_iam_policy_document" "driver" {
  statement {
    sid       = "CreateVolumes"
    actions   = ["ec2:CreateVolume"]
    resources = ["${local.ec2}:*:volume/*"]

    condition {
      test     = "StringEquals"
      variable = "aws:RequestTag/cluster"
      values   = [var.cluster]
    }
  }

  statement {
    sid       = "TagNewVolumes"
    actions   = ["ec2:CreateTags"]
    resources = ["${local.ec2}:*:volume/*"]

    condition {
      test     = "StringEquals"
      variable = "ec2:CreateAction"
      values   = ["CreateVolume"]
    }
  }

  statement {
    sid       = "ManageVolumes"
    actions   = ["ec2:AttachVolume", "ec2:DeleteVolume", "ec2:DetachVolume"]
    resources = ["${local.ec2}:*:instance/*", "${local.ec2}:*:volume/*"]

    condition {
      test     = "StringEquals"
      variable = "aws:ResourceTag/cluster"
      values   = [var.cluster]
    }
  }
}

resource "aws_iam_role_policy" "driver" {
  role   = var.role_name
  policy = data.aws_iam_policy_document.driver.json
}
