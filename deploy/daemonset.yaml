# Build an image that has hotwick's bin/ and lib/ under /usr/local, libcurl4 and ca-certificates, and
# put its name below. For a password, make the secret "hotwick" with the key "clickhouse-password".
apiVersion: v1
kind: ConfigMap
metadata:
  name: hotwick
data:
  daemon.toml: |
    folder = "/var/lib/hotwick"
    # The kubelet and Prometheus come from outside the pod.
    listen = "0.0.0.0:9747"

    [[rule]]
    cgroup = "*kubepods*"
    environment = { OTEL_SERVICE_NAME = "?*" }

    # [clickhouse]
    # url = "http://clickhouse:8123"
    # user = "hotwick"
    # password_file = "/run/secrets/hotwick/clickhouse-password"
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: hotwick
spec:
  selector:
    matchLabels: { app: hotwick }
  template:
    metadata:
      labels: { app: hotwick }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9747"
    spec:
      hostPID: true
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
        kubernetes.io/arch: amd64
      containers:
        - name: hotwick
          image: hotwick:0.1.0
          command: [/usr/local/bin/hotwick, daemon, --config, /etc/hotwick/daemon.toml]
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: { fieldPath: spec.nodeName }
            - name: OTEL_RESOURCE_ATTRIBUTES
              value: host.name=$(NODE_NAME)
          securityContext:
            runAsUser: 0
            # For the processes of other containers, perf events, and the node's view of cgroups.
            privileged: true
            readOnlyRootFilesystem: true
          ports:
            - { name: metrics, containerPort: 9747 }
          readinessProbe:
            httpGet: { path: /healthz, port: metrics }
          # A restart would not mend a full disk.
          livenessProbe:
            httpGet: { path: /metrics, port: metrics }
            periodSeconds: 30
          resources:
            requests: { cpu: 10m, memory: 128Mi }
            limits: { memory: 512Mi }
          volumeMounts:
            - { name: config, mountPath: /etc/hotwick, readOnly: true }
            - { name: secrets, mountPath: /run/secrets/hotwick, readOnly: true }
            - { name: state, mountPath: /var/lib/hotwick }
      volumes:
        - name: config
          configMap: { name: hotwick }
        - name: secrets
          secret: { secretName: hotwick, optional: true }
        # The spool outlives the pod.
        - name: state
          hostPath: { path: /var/lib/hotwick, type: DirectoryOrCreate }
