connections:
  bank: {url: "jdbc:postgresql://localhost:5432/bank", user: etl, password-file: bank.password}
  copy: {url: "jdbc:sqlite:copy.db"}
