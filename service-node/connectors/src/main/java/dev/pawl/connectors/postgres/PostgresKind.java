package dev.pawl.connectors.postgres;

import dev.pawl.spi.Host;
import dev.pawl.spi.capture.CapturableKind;
import dev.pawl.spi.capture.Capture;
import dev.pawl.spi.capture.CapturedSource;
import dev.pawl.spi.database.DatabaseLink;
import dev.pawl.spi.database.Dialect;
import java.util.List;

/** PostgreSQL. */
public final class PostgresKind implements CapturableKind {
    @Override
    public String name() {
        return "postgresql";
    }

    @Override
    public Dialect dialect() {
        return new PostgresDialect();
    }

    @Override
    public String title() {
        return "PostgreSQL";
    }

    @Override
    public Capture capture(Host host, DatabaseLink database, List<CapturedSource> sources, String key) {
        return new PostgresCapture(host, database, sources, key);
    }
}
