# A starting point for your own values. tenet/values.yaml describes them all.
image: registry.example.com/tenet:1
publicUrl: https://support.example.com
existingSecret: tenet
storage:
  url: s3://example-bucket/tenet
settings:
  AWS_DEFAULT_REGION: eu-central-1
ingress:
  enabled: true
  tlsSecret: tenet-tls
databaseConnections: 200
roles:
  worker:
    maxReplicas: 6
  grpc:
    replicas: 1
