- id: policy-lint
  name: policy-lint
  description: Lints AWS IAM policies in JSON, CloudFormation and Terraform.
  entry: policy-lint --allow-empty
  language: node
  files: '(?i)\.(json|ya?ml|tf|tofu|tftpl|tpl|tmpl|template)$'
  # One process reads a Terraform module once, and prints one summary.
  require_serial: true
