package dev.pawl.worker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.Resources;
import dev.pawl.v1.Status;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Result;
import dev.pawl.wire.Signal;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Whatever kills a command, it runs no further statement and does not succeed. */
class KilledCommandsTest extends WorkerFixture {
    @Test
    void abort() throws IOException {
        node(LONG);
        List<Long> tokens = startDoomed();

        tokens.forEach(token -> master.signal(token, Signal.Kind.KILL));

        assertThat(tokens).map(master::result).map(Result::getStatus).containsOnly(Status.ABORTED);
        assertThat(lines("woke")).isEmpty();
    }

    @Test
    void shutdown() throws IOException {
        WorkerNode node = node(LONG);
        List<Long> tokens = startDoomed();

        node.worker.shutdown(Duration.ZERO);

        assertThat(tokens).map(master::result).map(Result::getStatus).containsOnly(Status.TERMINATED);
        assertThat(lines("woke")).isEmpty();
    }

    @Test
    void revocation() throws IOException {
        node(Duration.ofSeconds(5));
        String incarnation = master.incarnation();
        List<Long> tokens = startDoomed();

        storage.incarnations().revoke(incarnation);

        assertLost(incarnation, tokens);
    }

    @Test
    void deathOfTheNode() throws IOException {
        Process node = process(LONG, "");
        List<Long> tokens = startDoomed();

        node.destroyForcibly();

        assertLost(master.incarnation(), tokens);
    }

    @Test
    void lapseOfAFrozenNodesLease() throws Exception {
        Process node = process(Duration.ofSeconds(3), "");
        String incarnation = master.incarnation();
        List<Long> tokens = startDoomed();

        signal("STOP", node.pid());
        await().until(() -> storage.incarnations().isDead(incarnation));
        signal("CONT", node.pid());

        await().until(() -> !master.incarnation().equals(incarnation));
        assertLost(incarnation, tokens);
    }

    @Test
    void serverThatASuccessStartedCanStillWriteWhenTheNodeIsDead() throws IOException {
        Process node = process(LONG, "");
        master.run(command(1, "(until [ -e go ]; do sleep 0.02; done; seq 200000 && echo all > wrote) &"));
        // Beside the watchdog, the node has started what will read in its place.
        await().until(() -> node.children()
                .anyMatch(child -> Files.exists(home.resolve("/proc/" + child.pid() + "/fd/3"))
                        && child.info().commandLine().orElse("").contains("exec cat")));

        node.destroyForcibly();
        await().until(() -> storage.incarnations().isDead(master.incarnation()));
        Files.createFile(home.resolve("go"));

        await().untilAsserted(() -> assertThat(lines("wrote")).containsExactly("all"));
    }

    private void assertLost(String incarnation, List<Long> tokens) throws IOException {
        await().until(() -> storage.incarnations().isDead(incarnation));
        assertThat(lines("woke")).isEmpty();
        assertThat(tokens).flatMap(master::results).isEmpty();
        assertThat(storage.incarnations().results(incarnation)).isEmpty();
    }

    private List<Long> startDoomed() throws IOException {
        List<String> commands = Resources.readLines(Resources.getResource(getClass(), "doomed.txt"), UTF_8);
        List<Long> tokens = LongStream.range(1, commands.size()).boxed().toList();
        for (long token : tokens) {
            master.dispatch(command(token, commands.get((int) token))
                    .addBindings(Binding.newBuilder().setName("READY").setText("echo >> ready"))
                    .addBindings(
                            Binding.newBuilder().setName("WOKE").setText("echo line " + (token + 1) + " >> woke")));
        }
        await().until(() -> lines("ready").size() == tokens.size());
        return tokens;
    }
}
