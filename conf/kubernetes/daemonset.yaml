# collectd with the accel plugin, on every node. `make image` builds its image, and docs/install.md
# has the steps. Each node offers its values to Prometheus on port 9103, where anyone who can reach
# it can read the names of users, pods and commands.
apiVersion: v1
kind: Namespace
metadata:
  name: collectd-accel
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: collectd-accel
  namespace: collectd-accel
data:
  collectd.conf: |
    FQDNLookup false
    # Several threads can swap two values of a series, and the older is then refused.
    WriteThreads 1

    LoadPlugin logfile
    <Plugin logfile>
      File stdout
      LogLevel info
    </Plugin>

    # The image also has csv, network, threshold, unixsock and write_graphite.
    LoadPlugin write_prometheus
    <Plugin write_prometheus>
      Port "9103"
    </Plugin>

    LoadPlugin accel
    <Plugin accel>
      SysRoot "/host"
    </Plugin>
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: collectd-accel
  namespace: collectd-accel
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: collectd-accel}
  template:
    metadata:
      labels: {app.kubernetes.io/name: collectd-accel}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9103"}
    spec:
      # NVIDIA's driver lists only the processes in its caller's PID namespace.
      hostPID: true
      # This also gives it the node's name, after which the series and the journal are named.
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      automountServiceAccountToken: false
      nodeSelector: {kubernetes.io/os: linux}
      # Nodes with accelerators are often tainted, and a sick one must still be watched.
      tolerations: [{operator: Exists}]
      containers:
        - name: collectd
          image: localhost/collectd-accel:0.3.0
          imagePullPolicy: IfNotPresent
          # No capability opens the devices or the kernel log, since the device cgroup refuses them.
          securityContext: {privileged: true}
          ports: [{name: metrics, containerPort: 9103}]
          resources:
            requests: {cpu: 10m, memory: 64Mi}
          volumeMounts:
            - {name: settings, mountPath: /etc/collectd, readOnly: true}
            - {name: host, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}
            - {name: state, mountPath: /var/lib/collectd}
            - {name: run, mountPath: /run, mountPropagation: HostToContainer}
            - {name: shm, mountPath: /dev/shm}
            - {name: dev, mountPath: /dev}
      volumes:
        - {name: settings, configMap: {name: collectd-accel}}
        # Processes, sysfs, cgroups, the kernel log, users, the kubelet's files and vendors' libraries.
        - {name: host, hostPath: {path: /}}
        # Devices' names, totals and the journal, which outlive the pod.
        - {name: state, hostPath: {path: /var/lib/collectd, type: DirectoryOrCreate}}
        # The pause file, the FIFOs of accel-probe's commands, and a batch scheduler's allocations.
        - {name: run, hostPath: {path: /run}}
        # A state that the disk has not taken, with the records that wait in it.
        - {name: shm, hostPath: {path: /dev/shm}}
        # Also the devices whose driver is loaded after the pod has started.
        - {name: dev, hostPath: {path: /dev}}
