Resources:
  AppRole:
    Type: AWS::IAM::Role
    Properties:
      RoleName: app
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Service: lambda.amazonaws.com
            Action: sts:AssumeRole
      Policies:
        - PolicyName: reports
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: ReadReports
                Effect: Allow
                Action: s3:GetObject
                Resource: arn:aws:s3:::reports/2025/*
              - Sid: Upload
                Effect: Allow
                Action: s3:PutObject
                Resource: !Sub arn:aws:s3:::${UploadBucket}/*
Parameters:
  UploadBucket:
    Type: String
