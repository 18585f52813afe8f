package dev.pawl.session;

import dev.pawl.harness.DatabaseServer;
import dev.pawl.harness.MySql;
import org.junit.jupiter.api.Tag;

@Tag("long")
class MySqlChangesTest extends BinlogChangesTest {
    @Override
    DatabaseServer server() {
        return MySql.shared();
    }
}
