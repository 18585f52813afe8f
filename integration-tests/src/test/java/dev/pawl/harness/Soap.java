package dev.pawl.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.regex.Pattern;

/** A client of the hub that sends its XML as it is written. */
public record Soap(String address, String session) {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    public record Answer(int status, String xml) {
        /** The text of each element of this name. */
        public List<String> all(String name) {
            return Pattern.compile("<(?:ns1:)?" + name + "(?: [^>]*)?>([^<]*)<")
                    .matcher(xml)
                    .results()
                    .map(found -> found.group(1))
                    .toList();
        }

        public String text(String name) {
            assertThat(all(name)).as("%s in %s", name, xml).isNotEmpty();
            return all(name).get(0);
        }

        public Answer done() {
            assertThat(status).as(xml).isEqualTo(200);
            return this;
        }

        public String fault() {
            assertThat(status).as(xml).isEqualTo(500);
            return text("faultstring");
        }
    }

    public static Answer tryLogIn(String address, String user, String password, String more) {
        return new Soap(address, "")
                .call(
                        "Login",
                        "<RepositoryName>any</RepositoryName><UserName>%s</UserName><Password>%s</Password>%s"
                                .formatted(user, password, more));
    }

    public static Soap logIn(String address, String user, String password, String more) {
        return new Soap(address, tryLogIn(address, user, password, more).done().text("LoginReturn"));
    }

    public static String envelope(String header, String operation, String fields) {
        return ("<s:Envelope xmlns:s='http://schemas.xmlsoap.org/soap/envelope/'"
                        + " xmlns:w='http://www.informatica.com/wsh'"
                        + " xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance'>"
                        + "<s:Header>%s</s:Header><s:Body><w:%s>%s</w:%2$s></s:Body></s:Envelope>")
                .formatted(header, operation, fields);
    }

    public Answer call(String operation, String fields) {
        return post(
                "DataIntegration",
                envelope("<w:Context><SessionId>" + session + "</SessionId></w:Context>", operation, fields));
    }

    /** About a workflow of the folder sales. */
    public Answer call(String operation, String workflow, String more) {
        return call(operation, "<FolderName>sales</FolderName><WorkflowName>" + workflow + "</WorkflowName>" + more);
    }

    public Answer post(String service, String xml) {
        HttpResponse<String> response = Command.unchecked(() -> HTTP.send(
                HttpRequest.newBuilder(URI.create("http://" + address + "/wsh/services/BatchServices/" + service))
                        .header("Content-Type", "text/xml; charset=utf-8")
                        .header("SOAPAction", "junk")
                        .POST(HttpRequest.BodyPublishers.ofString(xml))
                        .build(),
                HttpResponse.BodyHandlers.ofString()));
        return new Answer(response.statusCode(), response.body());
    }
}
