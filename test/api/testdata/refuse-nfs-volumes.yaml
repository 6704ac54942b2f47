apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: refuse-nfs-volumes
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [persistentvolumes]}
  validations:
    - {expression: "!has(object.spec.nfs)", message: NFS volumes are not allowed here}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: refuse-nfs-volumes
spec:
  policyName: refuse-nfs-volumes
  validationActions: [Deny]
