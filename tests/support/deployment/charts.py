"""Values for the Helm chart."""

from support.deployment.servers import VARIABLES

MINIMAL = {
    "s3": {"endpoint": "minio:9000", "secure": False},
    "secrets": {
        "token": VARIABLES["BENTHOSCOPE_TOKEN"],
        "serviceToken": VARIABLES["BENTHOSCOPE_SERVICE_TOKEN"],
        "databaseUrl": (
            f"postgresql://benthoscope:{VARIABLES['POSTGRES_PASSWORD']}@postgres:5432/benthoscope"
        ),
        "s3AccessKey": "benthoscope",
        "s3SecretKey": VARIABLES["MINIO_PASSWORD"],
    },
}
_SCALED = {"autoscaling": {"enabled": True}, "nodeSelector": {"pool": "survey"}}
_PEERS = [{"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "edge"}}}]
EVERYTHING = {
    "image": {"pullSecrets": [{"name": "registry"}]},
    "existingSecret": "ours",
    "grpcTlsSecret": "grpc-tls",
    "s3": {"endpoint": "s3.example", "caConfigMap": "our-ca"},
    "settings": {"ALLOWED_ROOTS": ["/surveys"], "TURN_S": 1000000},
    "gateway": _SCALED
    | {
        "extraVolumes": [{"name": "surveys", "persistentVolumeClaim": {"claimName": "surveys"}}],
        "extraVolumeMounts": [{"name": "surveys", "mountPath": "/surveys", "readOnly": True}],
    },
    "workers": dict.fromkeys(("novelty", "training", "detection"), _SCALED | {"gpus": 1}),
    "ingress": {"enabled": True, "host": "b.example", "className": "nginx", "tlsSecret": "tls"},
    "networkPolicy": dict.fromkeys(("gatewayFrom", "metricsFrom", "s3To"), _PEERS),
}
