{{- define "wheelyard.selector" -}}
app.kubernetes.io/name: wheelyard
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "wheelyard.metadata" -}}
name: {{ .Release.Name | quote }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "wheelyard.selector" . | nindent 2 }}
{{- end }}

{{- define "wheelyard.image" -}}
{{ required "build an image from packaging/kubernetes/Containerfile, and give it as --set image=NAME" .Values.image }}
{{- end }}

{{- /* coordinator.yaml. What the values give wins over what is filled in. */}}
{{- define "wheelyard.settings" -}}
{{- $pools := list }}
{{- range .Values.pools }}
{{- $filled := dict "kind" "kubernetes" "image" (include "wheelyard.image" $) "image_pull_secrets" $.Values.imagePullSecrets }}
{{- $pools = append $pools (mergeOverwrite $filled .) }}
{{- end }}
{{- $host := printf "%s.%s.svc" .Release.Name .Release.Namespace }}
{{- $filled := dict "http" "0.0.0.0:8470" "workers" "0.0.0.0:8471" "host" $host "pools" $pools }}
{{- toYaml (mergeOverwrite $filled .Values.settings) }}
{{- end }}
