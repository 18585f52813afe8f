package dev.pawl.connectors.mariadb;

import dev.pawl.spi.Host;
import dev.pawl.spi.capture.CapturableKind;
import dev.pawl.spi.capture.Capture;
import dev.pawl.spi.capture.CapturedSource;
import dev.pawl.spi.database.DatabaseLink;
import dev.pawl.spi.database.Dialect;
import java.util.List;

/** MariaDB and MySQL. */
public final class MariaDbKind implements CapturableKind {
    @Override
    public String name() {
        return "mariadb";
    }

    @Override
    public List<String> schemes() {
        return List.of("mariadb", "mysql");
    }

    @Override
    public Dialect dialect() {
        return new MariaDbDialect();
    }

    @Override
    public String title() {
        return "MariaDB and MySQL";
    }

    @Override
    public Capture capture(Host host, DatabaseLink database, List<CapturedSource> sources, String key) {
        return new BinlogCapture(host, database, sources, key);
    }
}
