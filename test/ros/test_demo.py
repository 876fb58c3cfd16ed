import cv2
from ros_harness import HAR


def test_demo_shows_activities_postures_and_a_recipe_without_weights(graph):
    demo = graph.start(*HAR, "demo")
    assert demo.wait() == 0
    story, table = demo.output.split("true label")[0], demo.output.rsplit("because of", 1)[1]
    rows = [
        (line[9:27].split()[0], line[27:37].strip(), line[37:48].strip())
        for line in table.splitlines()
        if line[9:10].isalpha() and " s  " in line
    ]
    activities, postures, recipes = (set(column) - {"-"} for column in zip(*rows, strict=True))
    assert "RECORDED" in story
    assert len(activities) >= 2
    assert {"sitting", "walking"} <= postures
    assert recipes == {"cereal"}
    assert "missing for cereal: milk" in table


def test_demo_on_real_video_sees_the_person_sit(graph, weights, data):
    demo = graph.start(*HAR, "demo", "--source", data / "home_video" / "s3_18.mp4", "--weights", weights)
    assert demo.wait() == 0
    assert "sitting" in demo.output


def test_demo_on_video_without_weights_names_the_command(graph, person_photo, tmp_path):
    cv2.imwrite(str(tmp_path / "street.jpg"), person_photo)
    demo = graph.start(*HAR, "demo", "--source", tmp_path / "street.jpg")
    assert demo.wait() == 2
    assert "har models download" in demo.output


def test_ctrl_c_ends_the_demo_and_its_nodes_without_a_traceback(graph):
    demo = graph.start(*HAR, "demo")
    demo.says("0.0 s")
    nodes = demo.children()
    assert demo.interrupt() == 130
    assert "Traceback" not in demo.output
    assert nodes
    assert not any(child.exists() for child in nodes)
