{{- if .Values.coordinator.enabled }}
{{- $settings := include "wheelyard.settings" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "wheelyard.metadata" . | nindent 2 }}
data:
  coordinator.yaml: |
    {{- $settings | nindent 4 }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "wheelyard.metadata" . | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep # it holds the wheels and the farm's keys
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.coordinator.storageClass }}
  storageClassName: {{ . | quote }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.coordinator.storage | quote }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "wheelyard.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "wheelyard.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 8470}
    - {name: workers, port: 8471}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "wheelyard.metadata" . | nindent 2 }}
spec:
  replicas: 1
  strategy:
    type: Recreate # only one process may have the state folder
  selector:
    matchLabels:
      {{- include "wheelyard.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "wheelyard.selector" . | nindent 8 }}
      annotations:
        wheelyard/settings: {{ sha256sum $settings | quote }} # so that a change restarts it
    spec:
      serviceAccountName: {{ .Release.Name | quote }}
      enableServiceLinks: false
      shareProcessNamespace: true
      imagePullSecrets:
        {{- range .Values.imagePullSecrets }}
        - name: {{ . | quote }}
        {{- end }}
      nodeSelector: {{ toJson .Values.coordinator.nodeSelector }}
      tolerations: {{ toJson .Values.coordinator.tolerations }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: coordinator
          image: {{ include "wheelyard.image" . | quote }}
          command: [wheelyard, serve, --config, /etc/wheelyard/coordinator.yaml]
          env:
            - {name: WHEELYARD_STATE, value: /data/state}
            - {name: HOME, value: /data}
          envFrom:
            {{- range .Values.coordinator.envFromSecrets }}
            - secretRef: {name: {{ . | quote }}}
            {{- end }}
          ports:
            - {name: http, containerPort: 8470}
            - {name: workers, containerPort: 8471}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
          resources: {{ toJson .Values.coordinator.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: settings, mountPath: /etc/wheelyard, readOnly: true}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: {{ .Release.Name | quote }}}
        - name: settings
          configMap: {name: {{ .Release.Name | quote }}}
{{- end }}
