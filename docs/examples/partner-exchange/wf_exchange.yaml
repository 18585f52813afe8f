# Takes a partner's signed and encrypted payments from its SFTP server, loads them, and sends a receipt for each region back.
#
# Put your server into connections.yaml, and these into keys/: login and known_hosts for SSH, and for PGP
#   gpg --export-secret-keys us@example.com > keys/us.key
#   gpg --export partner@example.com > keys/partner.pub
# As the partner, send payments.txt to the server's outbox/:
#   zip payments.zip payments.txt
#   gpg -u partner@example.com -r us@example.com -o payments.zip.pgp --sign --encrypt payments.zip
# Then: PASSPHRASE=... pawl run wf_exchange.yaml
workflow: wf_exchange
tasks:
  arrived:
    wait: {connection: partner, file: outbox/*.zip.pgp, stable-for: 2s}

  s_payments:
    after: [arrived]
    session:
      sources:
        pay:
          connection: partner
          file: outbox/*.zip.pgp
          archive: outbox/done
          pgp: {key-file: keys/us.key, password-env: PASSPHRASE, signed-by: keys/partner.pub}
          format: csv
          records:
            head: {prefix: H, columns: {day: date}}
            detail: {prefix: D, columns: {id: bigint, region: text, amount: "decimal(12,2)"}}
            trailer: {prefix: T, columns: {records: integer, total: "decimal(12,2)"}}
      checks:
        whole: >
          SELECT (SELECT (sum(records), sum(total)) FROM pay_trailer) = (SELECT (count(*), sum(amount)) FROM pay_detail)
      rejects:
        homeless: SELECT *, 'no region' AS reason FROM pay_detail WHERE region IS NULL
      rejects-to: {file: rejects.xlsx}
      targets:
        - {connection: dwh, table: payments, create: true, sql: FROM pay_detail}
        - connection: partner
          file: inbox
          file-name-column: name
          format: csv
          line-end: crlf
          pgp: {key-file: keys/partner.pub, sign-with: keys/us.key, password-env: PASSPHRASE}
          sql: SELECT region || '.csv.pgp' AS name, id, amount FROM pay_detail ORDER BY id
          last-lines: SELECT region || '.csv.pgp' AS name, 'total', sum(amount) FROM pay_detail GROUP BY region
