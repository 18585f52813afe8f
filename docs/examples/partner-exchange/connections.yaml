connections:
  partner: {sftp: "localhost:2222", user: etl, key-file: keys/login, known-hosts-file: keys/known_hosts}
  dwh: {url: "jdbc:sqlite:warehouse.db"}
