package dev.pawl.definition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.pawl.client.YamlFiles;
import dev.pawl.spi.registry.Connectors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A folder that is still YAML, but has wrong words in it, gives faults and never an exception. */
class MistypedFoldersTest {
    private static final Connectors CONNECTORS = Connectors.builtIn();
    private static final Pattern WORD = Pattern.compile("[\\w$-]*\\w");
    private static final List<String> ODD_WORDS =
            List.of("a.b", ".", "a.", "''", "", "~", "[]", "{}", "0", "-1", "99999999999999999999", "$$", "$a.b", "ß");

    static List<Path> examples() throws IOException {
        try (Stream<Path> folders = Files.list(Path.of("../../docs/examples"))) {
            return folders.filter(Files::isDirectory).sorted().toList();
        }
    }

    @Test
    void aDotInTheNameOfATaskThatSetsAVariableIsNamed() {
        String workflow = """
                workflow: w
                variables: {N: {type: integer}}
                tasks:
                  each: {for-each: {in: [a], as: X, tasks: {t: {command: 'true'}}}}
                  load.count: {assign: {N: 1}}
                """;

        assertThat(Definitions.check("f", Map.of("w.yaml", workflow), CONNECTORS)
                        .faults())
                .singleElement()
                .asString()
                .contains("\"load.count\" cannot be a name");
    }

    @ParameterizedTest
    @MethodSource("examples")
    void noWrongWordMakesValidationThrow(Path example) throws IOException {
        Map<String, String> sound = YamlFiles.ofDirectory(example);
        List<String> names = sound.keySet().stream().sorted().toList();
        Random random = new Random(1);
        for (int i = 0; i < 300; i++) {
            Map<String, String> files = new TreeMap<>(sound);
            for (int slips = 1 + random.nextInt(3); slips > 0; slips--) {
                files.compute(pick(random, names), (name, text) -> mistyped(random, text));
            }

            assertThatCode(() -> Definitions.check("f", files, CONNECTORS))
                    .as("%s", files)
                    .doesNotThrowAnyException();
        }
    }

    private static String mistyped(Random random, String commented) {
        String text = commented.replaceAll("(?m)^#.*\n", "");
        List<MatchResult> words = WORD.matcher(text).results().toList();
        MatchResult word = pick(random, words);
        String other = random.nextBoolean() ? pick(random, words).group() : pick(random, ODD_WORDS);
        return text.substring(0, word.start()) + other + text.substring(word.end());
    }

    private static <T> T pick(Random random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
