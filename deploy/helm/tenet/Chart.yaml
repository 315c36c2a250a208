apiVersion: v2
name: tenet
description: A self-hosted support agent that answers only what your sources support.
type: application
version: 0.1.0
kubeVersion: ">=1.27.0-0"
