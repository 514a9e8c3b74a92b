snapshots:
  - name: order_history
    relation: source('shop', 'orders')
    config: {unique_key: id, strategy: check, check_cols: [amount]}
