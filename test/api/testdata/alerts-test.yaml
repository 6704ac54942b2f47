rule_files: [../../../deploy/helm/nfs-provisioner/files/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'nfsrwx_volume_serving{claim_namespace="team", claim="down"}', values: 0+0x15}
      - {series: 'nfsrwx_volume_parked{claim_namespace="team", claim="down"}', values: 0+0x15}
      - {series: 'nfsrwx_volume_serving{claim_namespace="team", claim="idle"}', values: 0+0x15}
      - {series: 'nfsrwx_volume_parked{claim_namespace="team", claim="idle"}', values: 1+0x15}
      - {series: 'nfsrwx_volume_used_bytes{claim_namespace="team", claim="full"}', values: 95+0x15}
      - {series: 'nfsrwx_volume_free_bytes{claim_namespace="team", claim="full"}', values: 5+0x15}
      - {series: 'nfsrwx_volume_used_bytes{claim_namespace="team", claim="roomy"}', values: 85+0x15}
      - {series: 'nfsrwx_volume_free_bytes{claim_namespace="team", claim="roomy"}', values: 15+0x15}
      - {series: 'nfsrwx_volume_serving{claim_namespace="team", claim="pooled"}', values: 0+0x15}
      - {series: 'nfsrwx_volume_parked{claim_namespace="team", claim="pooled"}', values: 0+0x15}
      - {series: 'nfsrwx_volume_pool{claim_namespace="team", claim="pooled", pool="pool-down"}', values: 1+0x15}
      - {series: 'nfsrwx_volume_pool{claim_namespace="team", claim="down", pool="pool-up"}', values: 1+0x15}
      - {series: 'nfsrwx_pool_serving{pool="pool-down", class="homes"}', values: 0+0x15}
      - {series: 'nfsrwx_pool_parked{pool="pool-down", class="homes"}', values: 0+0x15}
      - {series: 'nfsrwx_pool_serving{pool="pool-up", class="homes"}', values: 1+0x15}
      - {series: 'nfsrwx_pool_parked{pool="pool-up", class="homes"}', values: 0+0x15}
      - {series: 'nfsrwx_leader{pod="standby"}', values: 0+0x15}
      - {series: 'nfsrwx_leader{pod="leader"}', values: 1+0x7 0+0x8}
    alert_rule_test:
      - eval_time: 15m
        alertname: NFSRWXVolumeDown
        exp_alerts:
          - exp_labels: {severity: critical, claim_namespace: team, claim: down}
            exp_annotations: {summary: Volume team/down does not serve, description: Run kubectl nfsrwx describe -n team down}
      - eval_time: 15m
        alertname: NFSRWXPoolDown
        exp_alerts:
          - exp_labels: {severity: critical, pool: pool-down, class: homes}
            exp_annotations: {summary: No volume of pool-down serves, description: Run kubectl nfsrwx pools -o wide}
      - eval_time: 15m
        alertname: NFSRWXVolumeAlmostFull
        exp_alerts:
          - exp_labels: {severity: warning, claim_namespace: team, claim: full}
            exp_annotations: {summary: Volume team/full is more than 90% full, description: "Delete files, or raise the claim's request"}
      - {eval_time: 7m, alertname: NFSRWXNoLeader, exp_alerts: []}
      - eval_time: 15m
        alertname: NFSRWXNoLeader
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No nfsrwx daemon leads, description: "Volumes serve, but none is made, repaired, moved or woken. Run kubectl nfsrwx doctor"}
