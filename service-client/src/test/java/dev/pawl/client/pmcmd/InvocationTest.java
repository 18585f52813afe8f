package dev.pawl.client.pmcmd;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class InvocationTest {
    @Test
    void flagsMeanTheSameInAnyOrder() {
        List<String> groups = new ArrayList<>(
                List.of("-sv IS", "-d D", "-u ann", "-p -wait", "-f 'My Folder'", "-nowait", "-rin \"\"", "wf", "''"));
        Random random = new Random(1);
        for (int round = 0; round < 200; round++) {
            Collections.shuffle(groups, random);
            assertThat(Invocation.parse(Invocation.words("startworkflow " + String.join("  ", groups))))
                    .isEqualTo(new Invocation(
                            Verb.STARTWORKFLOW,
                            Map.of(
                                    Flag.SERVICE,
                                    "IS",
                                    Flag.DOMAIN,
                                    "D",
                                    Flag.USER,
                                    "ann",
                                    Flag.PASSWORD,
                                    "-wait",
                                    Flag.FOLDER,
                                    "My Folder",
                                    Flag.NO_WAIT,
                                    "",
                                    Flag.INSTANCE,
                                    ""),
                            "wf"));
        }
    }

    @Test
    void anyWordsParseOrAreBadUsage() {
        List<String> pool = List.of("-f", "-w", "-wait", "-nowait", "-all", "-", "", "x", "-p", "-wfrunid");
        Random random = new Random(2);
        int parsed = 0;
        for (int round = 0; round < 5000; round++) {
            List<String> words = new ArrayList<>(List.of(Verb.values()[random.nextInt(Verb.values().length)].name()));
            random.ints(random.nextInt(5), 0, pool.size()).forEach(index -> words.add(pool.get(index)));
            try {
                Invocation command = Invocation.parse(words);
                assertThat(command.flags().keySet()).allMatch(command.verb()::accepts);
                parsed++;
            } catch (Exit.Failure failure) {
                assertThat(failure.exit).isEqualTo(Exit.USAGE);
            }
        }
        assertThat(parsed).isBetween(100, 4900);
    }
}
