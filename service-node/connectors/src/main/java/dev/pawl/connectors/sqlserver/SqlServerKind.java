package dev.pawl.connectors.sqlserver;

import dev.pawl.spi.database.DatabaseKind;
import dev.pawl.spi.database.Dialect;

/** SQL Server. */
public final class SqlServerKind implements DatabaseKind {
    @Override
    public String name() {
        return "sqlserver";
    }

    @Override
    public boolean hasImitators() {
        return true;
    }

    @Override
    public Dialect dialect() {
        return new SqlServerDialect();
    }
}
