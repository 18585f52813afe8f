package dev.pawl.spi.location;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FilePatternTest {
    @Test
    void choiceThatCouldNeverMatchIsRefused(@TempDir Path directory) throws IOException {
        Path file = Files.createFile(directory.resolve("a.csv"));

        assertThat(FilePattern.matching(directory.resolve("{a,b/c}.csv"), 9)).containsExactly(file);
        assertThatThrownBy(() -> FilePattern.matching(directory.resolve("{a,/data/b}.csv"), 9))
                .hasMessageContaining("use a file-list");
        assertThatThrownBy(() -> FilePattern.matching(directory.resolve("{../b,a}.csv"), 9))
                .hasMessageContaining("use a file-list");
    }
}
