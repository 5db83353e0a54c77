apiVersion: v2
name: wheelyard
description: A build farm for PyTorch CUDA extension wheels, whose workers are Jobs
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
