package dev.pawl.client;

import com.google.protobuf.ByteString;
import dev.pawl.api.Refusal;
import dev.pawl.v1.DeployRequest;
import dev.pawl.v1.Origin;
import dev.pawl.v1.ParameterFile;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Reads the files on the client's machine that requests carry. */
public final class LocalFiles {
    public static final String CONNECTIONS = "connections.yaml";

    private static final long MOST_BYTES = 32 << 20;

    private LocalFiles() {}

    public static ParameterFile parameterFile(Path file) {
        try {
            checkSize(file);
            return ParameterFile.newBuilder()
                    .setPath(file.toString())
                    .setContent(ByteString.copyFrom(Files.readAllBytes(file)))
                    .build();
        } catch (IOException e) {
            throw new Refusal(
                    Reason.PARAMETER_FILE_MISSING, Refusal.unreadable(file, e).getMessage());
        }
    }

    /** A request to deploy a directory's YAML files under its name, with itself as the work directory. */
    public static DeployRequest.Builder folder(Path directory) {
        Path absolute = directory.toAbsolutePath().normalize();
        if (!Files.isDirectory(absolute)) {
            throw new Refusal(Reason.BAD_REQUEST, directory + " is not a directory; name a folder of YAML files");
        }
        DeployRequest.Builder request = DeployRequest.newBuilder()
                .setFolder(String.valueOf(absolute.getFileName()))
                .setWorkDir(absolute.toString());
        try {
            return request.putAllFiles(YamlFiles.ofDirectory(directory));
        } catch (IOException e) {
            throw new Refusal(Reason.BAD_REQUEST, String.valueOf(e.getMessage()));
        }
    }

    /** Takes a folder's connections from another file, such as one for production. Later deployments keep them. */
    public static void replaceConnections(DeployRequest.Builder request, Path file) {
        List.copyOf(request.getFilesMap().keySet()).stream()
                .filter(YamlFiles::isConnections)
                .forEach(request::removeFiles);
        request.putFiles(CONNECTIONS, yaml(file)).setConnectionsOrigin(Origin.GIVEN);
    }

    private static String yaml(Path file) {
        try {
            return YamlFiles.text(file);
        } catch (IOException e) {
            throw new Refusal(Reason.BAD_REQUEST, String.valueOf(e.getMessage()));
        }
    }

    private static void checkSize(Path file) throws IOException {
        if (Files.size(file) > MOST_BYTES) {
            throw new Refusal(Reason.LIMIT_EXCEEDED, file + " is larger than " + (MOST_BYTES >> 20) + " MiB");
        }
    }
}
