package dev.pawl.connectors.oracle;

import dev.pawl.spi.database.DatabaseKind;
import dev.pawl.spi.database.Dialect;

/** Oracle. */
public final class OracleKind implements DatabaseKind {
    @Override
    public String name() {
        return "oracle";
    }

    @Override
    public boolean hasImitators() {
        return true;
    }

    @Override
    public Dialect dialect() {
        return new OracleDialect();
    }
}
