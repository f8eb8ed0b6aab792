AWSTemplateFormatVersion: "2010-09-09"
Description: A role for a job that snapshots volumes and keeps a manifest of them. Two of its grants can never work.

Parameters:
  ManifestBucket:
    Type: String

Resources:
  BackupRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: 2012-10-17
        Statement:
          - Effect: Allow
            Principal:
              Service: lambda.amazonaws.com
            Action: sts:AssumeRole

  BackupPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Roles:
        - !Ref BackupRole
      PolicyDocument:
        Version: 2012-10-17
        Statement:
          - Sid: FindVolumes
            Effect: Allow
            Action:
              - ec2:DescribeSnapshots
              - ec2:DescribeVolumes
            Resource: "*"
          - Sid: ExpireSnapshots
            Effect: Allow
            Action: ec2:DeleteSnapshot
            Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}::snapshot/*
            Condition:
              StringEquals:
                aws:RequestTag/backup: nightly
          - Sid: KeepManifest
            Effect: Allow
            Action:
              - s3:ListBucket
              - s3:PutObject
            Resource: !Sub arn:${AWS::Partition}:s3:::${ManifestBucket}/manifests/*
          # policy-lint-ignore tag-conditionable: The job names its log streams at run time.
          - Sid: WriteLogs
            Effect: Allow
            Action:
              - logs:CreateLogStream
              - logs:PutLogEvents
            Resource: "*"
