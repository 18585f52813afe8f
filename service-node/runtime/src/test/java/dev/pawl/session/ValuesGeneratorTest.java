package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.session.StoredType.Store;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A short run of the generator, which {@code integration-tests/campaign values} runs at length. */
class ValuesGeneratorTest {
    private static ValuesGenerator generator;

    @BeforeAll
    static void start() throws Exception {
        generator = new ValuesGenerator();
    }

    @AfterAll
    static void stop() throws Exception {
        generator.close();
    }

    @Test
    void everyTypeOfEveryDatabaseHoldsItsEdgeValuesOrRejectsThem() throws Exception {
        Random random = new Random(1);
        StoredType csv = StoredType.of(Store.CSV).get(0);
        List<String> faults = new ArrayList<>();
        for (StoredType type : StoredType.ALL) {
            if (type.store().isDatabase()) {
                ValueCase tried = generator.copy(random, csv, type);
                generator.fault(tried).ifPresent(fault -> faults.add(fault + " in " + tried));
            }
        }

        assertThat(faults).isEmpty();
    }

    @Test
    void keysOfEveryKindOfTextAreComparedAsTheirColumnDoes() throws Exception {
        Random random = new Random(1);
        List<String> faults = new ArrayList<>();
        for (StoredType type : StoredType.ALL) {
            if (ValuesGenerator.canBeKey(type) && type.family().isText()) {
                ValueCase tried = generator.keyed(random, type, random.nextBoolean() ? "upsert" : "data-driven");
                generator.fault(tried).ifPresent(fault -> faults.add(fault + " in " + tried));
            }
        }

        assertThat(faults).isEmpty();
    }

    @Test
    void randomCopiesAndKeyedLoadsAreRight() throws Exception {
        assertThat(generator.search(0, 100)).isEmpty();

        assertThat(generator.loaded).as(generator.summary()).isGreaterThan(500 + 20 * generator.refused);
    }
}
