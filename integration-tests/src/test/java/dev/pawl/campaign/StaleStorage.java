package dev.pawl.campaign;

import static dev.pawl.harness.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.storage.DurableFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** On Gluster's defaults the first node serves, and a second is refused. It needs namespaces, as a campaign does. */
public final class StaleStorage {
    private StaleStorage() {}

    public static void main(String[] arguments) throws Exception {
        Path directory = Files.createTempDirectory("pawl-stale-");
        try (Site site = new Site(directory, Map.of(), Site.FileSystem.CACHING_GLUSTER)) {
            site.start("node", 1);
            assertThat(site.master()).isEqualTo(1);

            assertThat(site.pawlOn(2, "", "doctor", "--profile", site.profileFile())
                            .run()
                            .exited(1)
                            .out())
                    .containsPattern("fault +storage .*performance.quick-read");
            site.start("node", 2);

            await("the second node to end").until(() -> !site.process("node", 2).isAlive());
            assertThat(site.log("node", 2)).contains("the shared storage is not safe", "attribute-timeout=0");
            assertThat(site.client().getCluster().getNodesList())
                    .as("it never took work")
                    .hasSize(1);
            System.out.println(site.log("node", 2));
        }
        DurableFiles.deleteTree(directory);
        System.exit(0);
    }
}
