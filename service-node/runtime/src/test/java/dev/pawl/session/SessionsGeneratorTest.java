package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class SessionsGeneratorTest {
    @Test
    void noSettingThatIsAboutSpeedOrSizeChangesTheResult() throws Exception {
        try (SessionsGenerator generator = new SessionsGenerator()) {
            assertThat(generator.search(0, 40)).isEmpty();
        }
    }

    @Test
    @Tag("long")
    void moreSeedsHoldToo() throws Exception {
        try (SessionsGenerator generator = new SessionsGenerator()) {
            assertThat(generator.search(40, 100)).isEmpty();
        }
    }
}
