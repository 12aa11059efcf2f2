apiVersion: v2
name: benthoscope
description: Machine-assisted annotation of seabed survey images
version: 0.9.0
appVersion: 0.9.0
# For sidecars that start before their service and stop after it.
kubeVersion: ">=1.29.0-0"
