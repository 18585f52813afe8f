package dev.pawl.client.cli;

import dev.pawl.api.UsersText;
import dev.pawl.client.PawlClient;
import dev.pawl.v1.DataUse;
import dev.pawl.v1.GetLineageRequest;
import dev.pawl.v1.Lineage;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        description = "Show the tasks that write and read a table or a file, and what lies upstream and"
                + " downstream, in all the folders that you may see.")
final class LineageCommand extends RemoteCommand {
    @Parameters(
            paramLabel = "TABLE_OR_FILE",
            description = "Such as orders, sales.orders, dwh:orders or in/orders.csv.")
    private String name = "";

    @Override
    int run(PawlClient client) {
        Lineage lineage =
                client.getLineage(GetLineageRequest.newBuilder().setName(name).build());
        return show(
                lineage,
                () -> lineage.getWritersCount() + lineage.getReadersCount() == 0
                        ? "No deployed task names " + UsersText.oneLine(name)
                                + ". Commands, views and procedures are not looked into."
                        : String.join(
                                "\n",
                                part("Written by", lineage.getWritersList()),
                                part("Read by", lineage.getReadersList()),
                                part("Upstream, with who reads it", lineage.getUpstreamList()),
                                part("Downstream, with who writes it", lineage.getDownstreamList())));
    }

    private static String part(String title, List<DataUse> uses) {
        Table table = new Table("WORKFLOW", "TASK", "DATA", "DISTANCE");
        uses.forEach(use -> table.add(
                use.getWorkflow(),
                use.getTask(),
                (use.getConnection().isEmpty() ? "" : use.getConnection() + ":") + use.getData(),
                use.getDistance() == 0 ? "" : use.getDistance()));
        return title + ":\n" + table.or("nothing\n").indent(2);
    }
}
