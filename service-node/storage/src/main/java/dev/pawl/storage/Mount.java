package dev.pawl.storage;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The file system that holds a directory, as Linux lists it. */
public record Mount(String point, String type, List<String> options) {
    private static final Path TABLE = Path.of("/proc/self/mounts");

    /** The mount of an existing directory; none where the system has no such list. */
    public static Optional<Mount> of(Path directory) throws IOException {
        return Files.exists(TABLE)
                ? find(new String(Files.readAllBytes(TABLE), StandardCharsets.UTF_8), directory.toRealPath())
                : Optional.empty();
    }

    static Optional<Mount> find(String table, Path directory) {
        Mount best = null;
        for (String line : table.lines().toList()) {
            String[] fields = line.split(" ");
            String point = fields[1].replace("\\040", " ");
            boolean holds = (directory + "/").startsWith(point.endsWith("/") ? point : point + "/");
            // Of two mounts on one point, the later hides the earlier.
            if (holds && (best == null || point.length() >= best.point.length())) {
                best = new Mount(point, fields[2], List.of(fields[3].split(",")));
            }
        }
        return Optional.ofNullable(best);
    }

    /** Why the fence would not hold on this mount, each with its mend. */
    public List<String> faults() {
        List<String> faults = new ArrayList<>();
        if (!type.equals("nfs") && !type.equals("nfs4")) {
            return faults;
        }
        if (options.contains("soft") || options.contains("softerr")) {
            faults.add("a soft mount can lose writes (use hard)");
        }
        if (options.contains("nocto")) {
            faults.add("nocto hides other nodes' writes (use cto)");
        }
        if (options.stream().noneMatch(option -> option.matches("lookupcache=(none|pos|positive)"))) {
            faults.add("cached negative look-ups hide a new master's claim (use lookupcache=positive)");
        }
        return faults;
    }
}
