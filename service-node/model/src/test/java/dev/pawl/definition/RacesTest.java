package dev.pawl.definition;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.spi.registry.Connectors;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which uses of one variable on parallel branches validation refuses. */
class RacesTest {
    private static List<String> errors(String tasks) {
        return Definitions.check(
                        "f",
                        Map.of(
                                "wf.yaml",
                                "workflow: wf\nvariables: {V: {type: integer}, W: {type: integer}}\ntasks:\n  "
                                        + tasks.replace("; ", "\n  "),
                                "own.yaml",
                                "worklet: own\nvariables: {N: {}}\ntasks: {a: {assign: {N: $$N || 'x'}}}",
                                "once.yaml",
                                "worklet: once\nexecute-once: true\ntasks: {a: {assign: {V: $$V * 2}}}"),
                        Connectors.builtIn())
                .faults()
                .stream()
                .filter(fault -> !fault.warning())
                .map(DefinitionFault::message)
                .toList();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a: {assign: {V: 1}}; b: {assign: {v: 2}}",
                "a: {assign: {V: 1}}; b: {command: 'echo ${V}'}",
                "a: {assign: {V: 1}}; b: {worklet: {tasks: {c: {wait: {file: '$${V}_x'}}}}}",
                "a: {assign: {V: 1}}; b: {command: x}; c: {after: {task: b, when: $$V = 1}, command: x}",
                "a: {assign: {V: 1}}; b: {command: x}; c: {after: {task: b, when: 1 = 1}, decision: $$V = 1}",
                "a: {assign: {V: $$V + 1}}; b: {assign: {V: $$V + 1, W: $$V}}",
                "a: {session: {sources: {s: {file: a.csv}}, set: {V: SELECT 1}, targets: [{file: b.csv}]}}"
                        + "; b: {session: {sources: {s: {file: a.csv}}, targets: [{file: c$$V.csv}]}}",
                "a: {command: x}; b: {after: {task: a, status: failed}, assign: {V: 1}}"
                        + "; c: {after: {task: a, status: failed}, email: {to: a@example.com, subject: $$V}}"
            })
    void unorderedUsesAreRefused(String tasks) {
        assertThat(errors(tasks)).singleElement().asString().contains("nothing makes one wait for the other");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a: {worklet: {use: own}}; b: {worklet: {use: own}}",
                "a: {assign: {V: 1}}; b: {after: a, command: echo $V}; c: {after: a, command: echo $V}"
                        + "; d: {after: [b, c], assign: {V: 2}}",
                "a: {assign: {V: 1}}; b: {assign: {W: 2}}; c: {command: echo $v $VW}",
                "a: {assign: {V: $$V + 1}}; b: {assign: {V: $$V - 2}}; c: {after: [a, b], command: echo $V}",
                "a: {assign: {V: 1}}; b: {assign: {V: 1}}",
                "a: {assign: {V: 1}}; b: {disabled: true, worklet: {tasks: {c: {assign: {V: 2}}}}}",
                "a: {command: x}; b: {after: a, assign: {V: 1}}; c: {after: {task: a, status: failed}, assign: {V: 2}}",
                "a: {decision: 1 = 1}; b: {after: {task: a, when: $a.Condition}, assign: {V: 1}}"
                        + "; c: {after: {task: a, when: NOT $a.Condition}, assign: {V: 2}}"
                        + "; d: {after: [b, c], join: any, command: echo $V}",
                "a: {try: {tasks: {b: {assign: {V: 1}}}, catch: {c: {assign: {V: 2}}}}}",
                "a: {assign: {V: 1}}; b: {after: a, raise: e}; c: {wait: {event: e}}; d: {after: c, command: echo $V}",
                "a: {worklet: {use: own}}; b: {after: a, worklet: {use: own}}",
                "a: {worklet: {use: once}}; b: {worklet: {use: once}}; c: {after: b, command: echo $V}"
            })
    void orderedOrExclusiveUsesAreAccepted(String tasks) {
        assertThat(errors(tasks)).isEmpty();
    }

    @Test
    void cycleIsReportedAlone() {
        assertThat(errors("a: {after: b, assign: {V: 1}}; b: {after: a, assign: {V: 2}}; c: {assign: {V: 3}}"))
                .singleElement()
                .asString()
                .contains("cycle");
    }

    @Test
    @Timeout(60)
    void raceAtTheEndOfALongChainIsFound() {
        String chain = IntStream.range(1, 30_000)
                .mapToObj(i -> "t" + i + ": {after: t" + (i - 1) + ", assign: {V: $$V * 1}}")
                .collect(Collectors.joining("; ", "t0: {command: x}; ", "; "));
        assertThat(errors(chain + "last: {after: t29998, command: echo $V}")).hasSize(1);
    }
}
