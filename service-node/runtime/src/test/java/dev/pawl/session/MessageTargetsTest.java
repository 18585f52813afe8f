package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Artemis;
import dev.pawl.harness.KafkaBroker;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Batch sessions that write to a queue or a topic. */
class MessageTargetsTest {
    private static final int ROWS = 3000;

    @RegisterExtension
    static final Workshop SHOP = new Workshop();

    @Test
    void topicGetsEachRowOnceThroughKills() throws IOException {
        KafkaBroker broker = KafkaBroker.shared();
        String topic = broker.newTopic(1);
        SHOP.connect("b", broker.yaml());
        sendThroughKills("topic: " + topic);
        assertThat(broker.bodies(topic)).isEqualTo(bodies());
    }

    @Test
    void queueGetsEachRowOnceThroughKills() throws Exception {
        try (Artemis broker = new Artemis()) {
            SHOP.connect("b", broker.yaml());
            sendThroughKills("queue: out");
            assertThat(Artemis.bodies(broker.drain("out"))).isEqualTo(bodies());
            assertThat(broker.depth("pawl.recovery")).isZero();
        }
    }

    private static void sendThroughKills(String destination) throws IOException {
        SHOP.write("a.csv", "body,properties", ROWS + 1, id -> id + (id > ROWS ? ",[" : ","));
        Workshop.Load load = SHOP.load(
                        "sources: {a: {file: a.csv}}\ntargets: [{connection: b, %s}]\ncommit-interval:"
                                + " 500\nreject-limit: 1",
                        destination)
                .diesAt("load.before-commit", 2)
                .diesAt("load.after-commit", 2)
                .succeeds();
        assertThat(load.rejects())
                .singleElement()
                .satisfies(row -> assertThat(row.getReason()).contains("properties"));
    }

    private static List<String> bodies() {
        return IntStream.rangeClosed(1, ROWS).mapToObj(Integer::toString).toList();
    }
}
