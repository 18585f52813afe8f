connections:
  dwh: {url: "jdbc:sqlite:warehouse.db", max-sessions: 1}
