# Under Cilium a pod can have the first address of the range.
{apiVersion: v1, kind: Node, metadata: {name: cilium}, spec: {podCIDRs: [10.0.1.0/24]}}
---
apiVersion: cilium.io/v2
kind: CiliumNode
metadata: {name: cilium}
spec:
  addresses: [{type: Hostname, ip: cilium}, {type: CiliumInternalIP, ip: 10.0.1.5}, {type: CiliumInternalIP, ip: "fd02::1f"}]
  health: {ipv4: 10.0.1.9}
---
{apiVersion: v1, kind: Node, metadata: {name: antrea}, spec: {podCIDRs: [10.10.1.0/24, "fd00:10:1::/64"]}}
---
apiVersion: crd.antrea.io/v1beta1
kind: AntreaAgentInfo
metadata: {name: antrea}
nodeSubnets: [10.10.1.0/24, "fd00:10:1::/64"]
---
apiVersion: v1
kind: Node
metadata:
  name: ovn
  annotations:
    k8s.ovn.org/node-id: "256"
    k8s.ovn.org/node-subnets: '{"default":["10.130.0.0/23","fd01:0:0:2::/64"]}'
---
apiVersion: v1
kind: Node
metadata:
  name: ovn-older
  annotations:
    k8s.ovn.org/node-id: "4"
    k8s.ovn.org/node-gateway-router-lrp-ifaddrs: '{"default":{"ipv4":"100.66.0.4/16"}}'
    k8s.ovn.org/node-subnets: '{"default":"10.130.2.0/23"}'
