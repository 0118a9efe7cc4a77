import java.io.FileReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import weka.classifiers.trees.J48;
import weka.core.Instances;

/** With "time DATA N", prints the seconds and nodes of the quickest of N fits.
 *  With "folds DATA FOLDS", prints each row's held-out class probabilities. */
public class RunJ48 {
  public static void main(String[] args) throws Exception {
    Instances data = new Instances(new FileReader(args[1]));
    data.setClassIndex(data.numAttributes() - 1);
    if (args[0].equals("time")) {
      time(data, Integer.parseInt(args[2]));
    } else {
      crossValidate(data, Files.readAllLines(Path.of(args[2])));
    }
  }

  static void time(Instances data, int repeats) throws Exception {
    double best = Double.MAX_VALUE;
    J48 tree = new J48();
    for (int done = 0; done < repeats; done++) {
      long start = System.nanoTime();
      tree.buildClassifier(data);
      best = Math.min(best, (System.nanoTime() - start) / 1e9);
    }
    System.out.println(best + " " + tree.measureTreeSize());
  }

  static void crossValidate(Instances data, List<String> folds) throws Exception {
    double[][] probabilities = new double[data.numInstances()][];
    for (String fold : folds.stream().distinct().toList()) {
      Instances training = new Instances(data, 0);
      for (int row = 0; row < folds.size(); row++) {
        if (!folds.get(row).equals(fold)) training.add(data.instance(row));
      }
      J48 tree = new J48();
      tree.buildClassifier(training);
      for (int row = 0; row < folds.size(); row++) {
        if (folds.get(row).equals(fold)) {
          probabilities[row] = tree.distributionForInstance(data.instance(row));
        }
      }
    }
    for (double[] row : probabilities) {
      System.out.println(java.util.Arrays.toString(row).replaceAll("[\\[\\],]", ""));
    }
  }
}
