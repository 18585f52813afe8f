# Keeps a copy of a PostgreSQL table, and a history of its changes, which commit together.
# The server needs wal_level = logical. Make the tables in tables.sql, and: pawl run wf_accounts.yaml
# Each run goes on where the last one ended. The replication slot keeps the server's log until it is dropped.
workflow: wf_accounts
tasks:
  s_accounts:
    session:
      sources:
        accounts: {connection: bank, changes: public.accounts}
      targets:
        - {connection: copy, table: accounts, mode: data-driven, key: [id]}
        - connection: copy
          table: account_history
          sql: SELECT id, cents, _op AS change FROM accounts
      until: {idle: 3s}     # without this, it runs until pawl stop
