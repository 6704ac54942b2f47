groups:
  - name: nfsrwx
    rules:
      - alert: NFSRWXVolumeDown
        expr: max by (claim_namespace, claim) (nfsrwx_volume_serving + nfsrwx_volume_parked) == 0 unless on (claim_namespace, claim) (nfsrwx_volume_pool and on (pool) (nfsrwx_pool_serving + nfsrwx_pool_parked == 0))
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: Volume {{ $labels.claim_namespace }}/{{ $labels.claim }} does not serve
          description: Run kubectl nfsrwx describe -n {{ $labels.claim_namespace }} {{ $labels.claim }}
      - alert: NFSRWXVolumeAlmostFull
        expr: max by (claim_namespace, claim) (nfsrwx_volume_used_bytes / (nfsrwx_volume_used_bytes + nfsrwx_volume_free_bytes)) > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Volume {{ $labels.claim_namespace }}/{{ $labels.claim }} is more than 90% full
          description: Delete files, or raise the claim's request
      - alert: NFSRWXVolumeAlmostOutOfInodes
        expr: max by (claim_namespace, claim) (nfsrwx_volume_used_inodes / (nfsrwx_volume_used_inodes + nfsrwx_volume_free_inodes)) > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Volume {{ $labels.claim_namespace }}/{{ $labels.claim }} has used more than 90% of its inodes
          description: Delete files, or raise the claim's request
      - alert: NFSRWXServerRestarting
        expr: max by (claim_namespace, claim) (increase(nfsrwx_volume_restarts_total[30m])) > 3
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The server of {{ $labels.claim_namespace }}/{{ $labels.claim }} keeps restarting
          description: Run kubectl nfsrwx describe -n {{ $labels.claim_namespace }} {{ $labels.claim }}
      - alert: NFSRWXPoolDown
        expr: max by (pool, class) (nfsrwx_pool_serving + nfsrwx_pool_parked) == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No volume of {{ $labels.pool }} serves
          description: Run kubectl nfsrwx pools -o wide
      - alert: NFSRWXPoolRestarting
        expr: max by (pool, class) (increase(nfsrwx_pool_restarts_total[30m])) > 3
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The server of {{ $labels.pool }} keeps restarting
          description: Run kubectl nfsrwx pools -o wide
      - alert: NFSRWXPoolCannotGrow
        expr: max by (pool, class) (nfsrwx_pool_growth_blocked) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A snapshot, a clone or a larger claim waits for room in {{ $labels.pool }}
          description: Let its disk grow, or delete some of its volumes or snapshots
      - alert: NFSRWXNoLeader
        expr: absent(nfsrwx_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No nfsrwx daemon leads
          description: Volumes serve, but none is made, repaired, moved or woken. Run kubectl nfsrwx doctor
      - alert: NFSRWXProvisioningFails
        expr: sum by (reason) (increase(nfsrwx_provision_failures_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Claims stay Pending ({{ $labels.reason }})
          description: Their events give the cause and the fix
      - alert: NFSRWXRolloutStopped
        expr: max(nfsrwx_rollout_stopped) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A new server failed to come up, so no other is restarted
          description: The RolloutStopped event on its claim gives the way back
      - alert: NFSRWXOrphanedDisks
        expr: max(nfsrwx_orphaned_disks) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: Disks are kept whose volumes are gone
          description: Run kubectl nfsrwx orphans
