connections:
  broker: {jms: "tcp://localhost:61616"}
  shop: {url: "jdbc:sqlite:shop.db"}
