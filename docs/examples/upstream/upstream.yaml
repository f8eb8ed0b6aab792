Parameters:
  ClusterName:
    Type: String
Resources:
  ControllerPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [sqs:ReceiveMessage, sqs:DeleteMessage]
            Resource: !Sub arn:aws:sqs:*:*:${ClusterName}
