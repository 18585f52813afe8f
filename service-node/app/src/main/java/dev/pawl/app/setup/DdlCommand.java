package dev.pawl.app.setup;

import dev.pawl.api.Refusal;
import dev.pawl.app.settings.DriversOption;
import dev.pawl.session.fence.RecoveryTables;
import dev.pawl.spi.database.DatabaseKind;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "ddl",
        header = "Prints the statements that make Pawl's recovery tables.",
        description = "For a database whose user may not create tables. That user needs SELECT,"
                + " INSERT, UPDATE and DELETE on them.")
public final class DdlCommand implements Callable<Integer> {

    @Parameters(
            paramLabel = "DATABASE",
            defaultValue = "postgresql",
            description = "postgresql (the default), mariadb, mysql, sqlite, oracle, sqlserver or standard.")
    private String database = "";

    @Option(
            names = "--prefix",
            paramLabel = "PREFIX",
            description = "The connection's recovery-prefix; by default PM_.")
    private String prefix = "PM_";

    @Mixin
    private DriversOption drivers = new DriversOption();

    @Override
    public Integer call() throws IOException {
        String name = database.equals("postgres") ? "postgresql" : database;
        Connectors connectors = drivers.connectors();
        List<String> known = Stream.concat(
                        connectors.ofKind(DatabaseKind.class).stream().flatMap(kind -> kind.schemes().stream()),
                        Stream.of(Connectors.STANDARD))
                .toList();
        if (!known.contains(name)) {
            throw new Refusal(
                    Reason.BAD_REQUEST, "there is no dialect " + name + "; choose from " + String.join(", ", known));
        }
        RecoveryTables.ALL.forEach(table -> System.out.println(table.ddl(connectors.dialect(name), prefix) + ";\n"));
        return 0;
    }
}
