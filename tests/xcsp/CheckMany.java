import java.io.*;
import java.nio.file.*;
import org.xcsp.parser.callbacks.SolutionChecker;

/** Runs the official checker on each line "instance TAB answer" of a file, in one JVM. */
public class CheckMany {
    public static void main(String[] arguments) throws Exception {
        PrintStream out = System.out;
        System.setErr(new PrintStream(OutputStream.nullOutputStream()));
        for (String line : Files.readAllLines(Path.of(arguments[0]))) {
            String[] job = line.split("\t");
            ByteArrayOutputStream said = new ByteArrayOutputStream();
            System.setOut(new PrintStream(said));
            try {
                InputStream answer = new ByteArrayInputStream(job[1].getBytes());
                new SolutionChecker(job[0], answer, null, new String[0], false);
            } catch (Throwable error) {
                System.out.println("THROWN " + error);
            }
            out.println(said.toString().replaceAll("LOG:.*", "").replaceAll("\\s+", " ").trim());
        }
    }
}
