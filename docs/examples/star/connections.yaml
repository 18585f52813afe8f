connections:
  dwh: {url: "jdbc:sqlite:warehouse.db"}
