package dev.pawl.app.authoring;

import dev.pawl.app.settings.DriversOption;
import dev.pawl.client.cli.Pawl;
import dev.pawl.definition.FolderSchema;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "schema",
        header = "Prints the JSON Schema of a folder's files.",
        description = "It has the keys of the connectors in the drivers directory too. Editors complete"
                + " and check YAML by it.")
public final class SchemaCommand implements Callable<Integer> {
    @Mixin
    private DriversOption drivers = new DriversOption();

    @Option(names = "--json", description = "Changes nothing: the schema is one JSON value.")
    private boolean json;

    @Override
    public Integer call() throws IOException {
        System.out.print(FolderSchema.of(drivers.connectors()));
        return Pawl.DONE;
    }
}
