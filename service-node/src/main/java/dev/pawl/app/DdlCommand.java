package dev.pawl.app;

import dev.pawl.client.Refusal;
import dev.pawl.session.Sessions;
import dev.pawl.session.database.Dialect;
import dev.pawl.v1.Reason;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "ddl",
        header = "Prints the statements that make Pawl's recovery tables.",
        description = "For a database whose user may not create tables. That user needs SELECT,"
                + " INSERT, UPDATE and DELETE on them.")
final class DdlCommand implements Runnable {
    private static final List<String> DATABASES =
            List.of("postgresql", "mariadb", "mysql", "sqlite", "oracle", "sqlserver", "standard");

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

    @Override
    public void run() {
        String name = database.equals("postgres") ? "postgresql" : database;
        if (!DATABASES.contains(name)) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    "there is no dialect " + name + "; choose from " + String.join(", ", DATABASES));
        }
        Sessions.RECOVERY_TABLES.forEach(table -> System.out.println(table.ddl(Dialect.named(name), prefix) + ";\n"));
    }
}
