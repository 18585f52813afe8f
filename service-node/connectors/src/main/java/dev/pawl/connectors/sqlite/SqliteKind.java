package dev.pawl.connectors.sqlite;

import dev.pawl.spi.database.DatabaseKind;
import dev.pawl.spi.database.Dialect;

/** SQLite. */
public final class SqliteKind implements DatabaseKind {
    @Override
    public String name() {
        return "sqlite";
    }

    @Override
    public Dialect dialect() {
        return new SqliteDialect();
    }
}
