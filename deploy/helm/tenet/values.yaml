# Required. Build deploy/Dockerfile, and push it to a registry of your own.
image: ""
imagePullSecrets: []

# Required. The address that people use, such as https://support.example.com
publicUrl: ""

# Required. A Secret that holds DATABASE_URL, REDIS_URL and TENET_SECRET_KEY.
# Its other keys become settings too.
existingSecret: ""

# Required: one of these, since every pod must see the same original files.
storage:
  # s3://bucket/prefix
  url: ""
  # A ReadWriteMany claim, which is mounted as TENET_HOME.
  existingClaim: ""

# Further settings that are not secret, such as TENET_LOG_LEVEL: INFO
settings: {}

# Whose X-Forwarded-For is believed. Narrow it to your ingress controller's addresses:
# any pod in these ranges can pose as any visitor.
trustedProxies: [10.0.0.0/8, 100.64.0.0/10, 172.16.0.0/12, 192.168.0.0/16]

ingress:
  enabled: false
  className: ""
  # The Secret with the certificate. Leave it empty if the controller has its own.
  tlsSecret: ""
  # Have your controller allow sockets, bodies of 101 MB and 120 s of silence, and not buffer responses.
  annotations: {}

serviceAccount:
  # For a cloud identity that reaches the bucket.
  annotations: {}

# Your PostgreSQL's max_connections. The chart refuses roles that could need more. 0 checks nothing.
databaseConnections: 0

# Each role is a Deployment. With 0 replicas it is left out. With maxReplicas it scales by CPU, from replicas up.
roles:
  web:
    replicas: 2
    resources:
      requests: { cpu: 250m, memory: 384Mi }
      limits: { memory: 1Gi }
  # Serves the turns and sends queues.
  worker:
    replicas: 2
    resources:
      requests: { cpu: "1", memory: 1536Mi }
      limits: { memory: 3Gi }
  # Serves the indexing queue. It reads two files at once, each within TENET_READ_MEGABYTES.
  indexer:
    replicas: 1
    resources:
      requests: { cpu: 500m, memory: 768Mi }
      limits: { memory: 5Gi }
  gateway:
    replicas: 1
    resources:
      requests: { cpu: 50m, memory: 256Mi }
      limits: { memory: 1Gi }
  scheduler:
    replicas: 1
    resources:
      requests: { cpu: 50m, memory: 256Mi }
      limits: { memory: 512Mi }
  grpc:
    replicas: 0
    resources:
      requests: { cpu: 100m, memory: 256Mi }
      limits: { memory: 1Gi }

# The share of its CPU request past which a role gets more pods.
targetCpuPercent: 70

migration:
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 1Gi }

podAnnotations: {}
nodeSelector: {}
tolerations: []
